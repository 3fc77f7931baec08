"""The only code that calls a language model. It proposes and advises, and decides nothing."""
