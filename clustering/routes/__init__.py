"""Routes: finding them among the clusters, keeping their ids, and matching tracks to them."""
