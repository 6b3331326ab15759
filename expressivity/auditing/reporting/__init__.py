"""What an audit found: as records, as text, and as advice."""
