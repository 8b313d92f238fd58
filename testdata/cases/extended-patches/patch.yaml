spec:
  routes:
    - {to: south, cost: 2}
