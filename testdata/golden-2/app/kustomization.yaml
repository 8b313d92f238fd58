namespace: shop
secretGenerator:
  - name: login
    literals: [password=example]
