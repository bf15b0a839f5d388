repo:
  namespace: tracefold
  api: v2.0
