kind: Namespace
