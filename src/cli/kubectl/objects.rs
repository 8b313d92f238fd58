//! The objects that `kubectl get` prints, read one at a time.

use std::fmt;
use std::io::{BufRead, BufReader, Read};

use serde::de::{DeserializeSeed, Deserializer, Error, MapAccess, SeqAccess, Visitor};

use crate::yaml::{Entry, Json, Node, Text};

/// It returns whether to go on.
type Receiver<'a> = &'a mut dyn FnMut(Node) -> bool;

/// The output is a List, one object, or nothing if no object of the names exists.
pub(super) fn read(output: &mut dyn Read, receive: Receiver) -> serde_json::Result<()> {
    let mut output = BufReader::new(output);
    if output.fill_buf().is_ok_and(<[u8]>::is_empty) {
        return Ok(());
    }
    let mut deserializer = serde_json::Deserializer::from_reader(output);
    deserializer.deserialize_map(Objects(receive))?;
    deserializer.end()
}

struct Objects<'a>(Receiver<'a>);

impl Objects<'_> {
    fn pass_on<E: Error>(&mut self, object: Node) -> Result<(), E> {
        if !object.has_identity() {
            return Err(E::custom("it holds something else"));
        }
        (self.0)(object)
            .then_some(())
            .ok_or_else(|| E::custom("it is too large"))
    }
}

impl<'de> Visitor<'de> for Objects<'_> {
    type Value = ();

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("objects")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<(), A::Error> {
        let (mut entries, mut is_list) = (Vec::new(), false);
        while let Some(key) = map.next_key::<Text>()? {
            if key == "items" {
                is_list = true;
                map.next_value_seed(Objects(self.0))?;
            } else {
                entries.push(Entry::new(key, map.next_value::<Json>()?.0));
            }
        }
        if is_list {
            Ok(())
        } else {
            self.pass_on(Node::map(entries))
        }
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut items: A) -> Result<(), A::Error> {
        while let Some(Json(object)) = items.next_element()? {
            self.pass_on(object)?;
        }
        Ok(())
    }
}

impl<'de> DeserializeSeed<'de> for Objects<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_seq(self)
    }
}
