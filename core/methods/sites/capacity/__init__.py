"""Who goes to which of the open sites, when those have capacities."""
