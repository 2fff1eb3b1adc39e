"""What stewards decide, each way in which a decision arrives, and the proof of it."""
