inventory: exports/hub.yaml
