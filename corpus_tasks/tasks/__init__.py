"""The command line: a module for each doit task, which reads options and prints results."""
