"""Nearest search. Every answer is exact, and the same on every machine.

| Question                                         | Ask                                  |
|--------------------------------------------------|--------------------------------------|
| Which centre is nearest to each point?           | centres.py                           |
| Which of some fixed points is nearest a new one? | point_index.py                       |
| Which other objects are nearest to each object?  | neighbours.py                        |
| Which earlier object is nearest to each object?  | earlier.py                           |
| Which objects are within a distance of each?     | vicinity.py                          |

They share indexes.py, which chooses between a KD-tree and cells.py with the help of dimension.py;
queries.py, which paces searches in a KD-tree; and screen.py, the float32 screen. Cells are compared
by pair_screen.py. Recognisers ask about a few points at a time, and use by_table.py instead.
workload.py refuses a search that would take hours.
"""
