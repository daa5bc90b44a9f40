"""From the model's findings to the few alerts that are published, and the forms in which they are sent.

`desk` decides what goes out. It asks `budget` whether a finding is worth an alert, and `held` counts the rest.
`mutes` comes before both.
"""
