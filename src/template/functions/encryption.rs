//! What the hub does with the values of Secrets.

use base64::prelude::{BASE64_STANDARD, Engine};

use crate::api::secret::{Shape, has_stand_in, stand_in};
use crate::template::call::Call;
use crate::template::dialect::Dialect;
use crate::template::fault::{Evaluated, Fault};
use crate::template::note::Concern;
use crate::template::rewrite::ENCRYPTED;
use crate::template::value::{Data, Marks, Value};

/// Marks the result, known or not, as the value of a Secret that the hub may put in a Policy.
pub(super) fn hand_over_secret(call: &mut Call) {
    call.marks.is_secret = true;
    call.marks.is_encrypted = call.host.setting.encrypts;
    if call.host.dialect == Dialect::Hub && !call.host.setting.encrypts {
        let name = call.function.name;
        let message = format!("what {name} reads here reaches the cluster's Policy unencrypted");
        let help =
            format!("make `{name}` the first word of its action, or end one with `| protect`");
        call.remark(Concern::PlainSecret.note(message, help));
    }
}

/// The hub's key is not at hand, so the plain text stands in for the cipher text, and stays secret.
pub(super) fn encrypted_if_on(call: &mut Call, value: Value) -> Evaluated {
    match &value.data {
        Data::String(bytes) if call.host.setting.encrypts && !bytes.is_empty() => {
            call.marks = call.marks.and(Marks {
                is_encrypted: true,
                ..Marks::SECRET
            });
            // Decrypting writes line breaks as `\n`, so an opaque value stays within its field.
            let cipher = if has_stand_in(&**bytes) {
                stand_in(Shape::Word, &[bytes])
            } else {
                BASE64_STANDARD.encode(&**bytes)
            };
            Ok(format!("{ENCRYPTED}{cipher}").into())
        }
        _ => Ok(value),
    }
}

pub(super) fn protect(call: &mut Call) -> Evaluated {
    if call.host.setting.encrypts {
        return encrypted_if_on(call, call.known(0)?.clone());
    }
    Err(if call.host.dialect == Dialect::Hub {
        let help = "write `| protect` last, in an action that is on one line";
        Fault::mistake(
            "the hub does not switch encryption on for protect in this place",
            help,
        )
    } else {
        Fault::mistake(
            "protect works only on the hub",
            "write `{{hub ... | protect hub}}`",
        )
    })
}
