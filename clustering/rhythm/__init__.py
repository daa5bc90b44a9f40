"""What is usual on a camera by place and time of day, and the signals that something is not."""
