"""Learning from examples, whatever the rule: folds, fitting, scoring and predicting."""
