"""The two ways in which a run stops on purpose."""


class TaxonomyError(ValueError):
    """Bad input. The message names the cause and the remedy, and is shown as it is."""


class Cancelled(Exception):
    """The user cancelled the run."""
