#!/bin/sh
# Stands for kubectl on a cluster that serves only Secrets, and has those of list.json.
case $1 in
  api-versions) echo v1 ;;
  api-resources) echo 'secrets v1 true Secret' ;;
  get) cat list.json ;;
esac
