"""The Model page: a module for each way in, and the parts that they share."""
