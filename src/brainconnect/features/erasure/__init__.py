"""The parts of erasing: what an entry cites, what else quotes it, and the record of what went."""
