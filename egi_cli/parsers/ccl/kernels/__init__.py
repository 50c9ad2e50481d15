"""The compiled parser. Python calls it through `passes`."""
