"""What a parameter, an output and a tool are. Nothing here imports numpy."""
