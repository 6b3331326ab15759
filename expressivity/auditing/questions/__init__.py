"""What an audit can ask of a model. `registry` lists the questions."""
