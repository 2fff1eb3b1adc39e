"""The parts of `describe`: what to draft, from which facts, by rule or by a language model."""
