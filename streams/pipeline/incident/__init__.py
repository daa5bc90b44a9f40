"""Finds what a control room should look at, and makes one incident of each happening."""
