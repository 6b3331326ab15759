"""What the tree mover's distance says of a data set, of its targets and split, and of a model."""
