"""Dataset validation: one scan measures each defect, and Great Expectations decides whether the dataset passes."""
