"""From whatever names a model to a module that runs, and the inputs that it runs on."""
