"""The user's model as a `Subject`: it gives rows for examples, and knows no verdicts.

No fixed tolerance tells rounding from a real difference. So run the model in float64, draw weights
that keep every unit busy, measure how far rounding alone moves the rows, and call two rows
different only when they are orders of magnitude further apart than that.
"""
