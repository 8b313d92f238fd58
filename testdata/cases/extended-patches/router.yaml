apiVersion: example.com/v1
kind: Router
spec:
  tags: [early]
  routes:
    - {to: north, via: a}
    - {to: south, via: b}
