"""Recognition with a teacher: one recogniser a file, each with `fit` and a rule to `predict`."""
