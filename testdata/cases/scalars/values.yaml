apiVersion: example.com/v1
kind: Values
metadata: {name: values}
spec:
  numbers: [0o17, 0777, -0x10, 2_000, 2.0, 1e7, 0.00002, 18446744073709551615]
  text: [On, "08", "1:30", "null", "- a", "a:", "#a", "it's", "tab\there", "🙂", "naïve", 1.2.3, "<b>"]
  instant: 2026-05-04T03:02:01Z
  order: {k10: 1, k2: 2, K: 3, k-: 4, "3": 5, "20": 6}
  blocks: ["a\nb", "a\nb\n", "a\n\n", " a\nb\n", "a \nb"]
  empty: [{}, [], "", ~]
