//! The functions that are known by name and signature, and whose results are not.

use crate::template::call::{Call, Row};
use crate::template::fault::{Evaluated, Fault};

pub const OF_CHANCE: &[Row] = &[
    (
        "randAlpha randAlphaNum randAscii randBytes randNumeric",
        "int -> string",
        chance,
    ),
    ("randInt", "int int -> int", chance),
    ("uuidv4", "-> string", chance),
    ("shuffle bcrypt genPrivateKey", "string -> string", chance),
    ("htpasswd encryptAES", "string string -> string", chance),
    ("genCA", "string int -> any", chance),
    ("genCAWithKey", "string int string -> any", chance),
    ("genSelfSignedCert", "string list list int -> any", chance),
    (
        "genSelfSignedCertWithKey",
        "string list list int string -> any",
        chance,
    ),
    ("genSignedCert", "string list list int top -> any", chance),
    (
        "genSignedCertWithKey",
        "string list list int top string -> any",
        chance,
    ),
];

pub const TABLE: &[Row] = &[
    ("getHostByName", "string -> string", |_| {
        Err(Fault::unknown("getHostByName asks DNS"))
    }),
    ("buildCustomCert", "string string -> any", unwritten),
    ("decryptAES", "string string -> string", unwritten),
    (
        "derivePassword",
        "uint64 string string string string -> string",
        unwritten,
    ),
    ("abbrevboth", "int int string -> string", unwritten),
    (
        "b32enc b32dec camelcase kebabcase snakecase swapcase",
        "string -> string",
        unwritten,
    ),
    ("wrap", "int string -> string", unwritten),
    ("wrapWith", "int string string -> string", unwritten),
    ("html js", "any... -> string", unwritten),
    ("durationRound", "any -> string", unwritten),
    ("urlParse", "string -> map", unwritten),
    ("urlJoin", "map -> string", unwritten),
    // sprig does these in decimal arithmetic, which rounds otherwise than floats do.
    ("addf", "any... -> float", unwritten),
    ("add1f", "any -> float", unwritten),
    ("subf mulf divf", "any any... -> float", unwritten),
];

pub fn depends_on_chance(function: &str) -> bool {
    let mut rows = OF_CHANCE.iter();
    rows.any(|row| row.0.split(' ').any(|name| name == function))
}

fn chance(call: &mut Call) -> Evaluated {
    Err(Fault::unknown(format!(
        "{} depends on chance",
        call.function.name
    )))
}

fn unwritten(call: &mut Call) -> Evaluated {
    Err(Fault::unknown(format!(
        "{} is not worked out offline",
        call.function.name
    )))
}
