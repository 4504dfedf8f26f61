"""One file a method, each with a `METHOD`. The name of the file is its name in `model.methods`."""
