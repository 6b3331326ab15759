"""Splits and ties of any examples under any `Subject`: for audits, suites and claims."""
