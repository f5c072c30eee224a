"""A collective of decision rules."""
