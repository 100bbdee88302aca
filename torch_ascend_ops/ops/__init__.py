"""One module an operator: schema, argument checks and output shapes, shared with the fake kernel."""
