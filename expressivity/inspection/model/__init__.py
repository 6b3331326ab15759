"""What one model loses on one data set."""
