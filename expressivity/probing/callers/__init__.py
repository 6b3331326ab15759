"""Ways to call a model whose rows are not those of whole, plain graphs."""
