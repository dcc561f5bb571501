"""The pages as a site shows them: a tree in reading order, sorted into editions."""
