"""What an audit can ask of a model. `opening.py` chooses among the questions."""
