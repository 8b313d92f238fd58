//! A function, and one call of it: checking its arguments, and passing their marks on to its
//! result.

use std::ops::Range;
use std::rc::Rc;

use super::fault::{Evaluated, Fault, check_bytes, check_items};
use super::host::Host;
use super::meter;
use super::note::{Note, redact};
use super::opaque;
use super::parameter::{Parameter, Reading};
use super::steps;
use super::time::Time;
use super::value::{Data, Map, Marks, Type, Value};

pub type Run = fn(&mut Call) -> Evaluated;

/// A function's names, its signature and its work.
///
/// A signature is the parameters, `->` and the result. `...` marks one that is repeated or left
/// out. Three words stand for a parameter of any type: `any` is read as a whole, `top` only on its
/// surface, and `item` is merely carried along, so that it may be secret or unknown by itself.
///
/// A method is named `type.Method`, and has its receiver first.
pub type Row = (&'static str, &'static str, Run);

/// The functions that at most copy or compare the text that they get. Any other is taken to examine
/// each byte, which costs more steps.
const COPYING: &str = "cat contains deepCopy deepEqual dict eq get has hasKey hasPrefix hasSuffix \
    index join kindIs kindOf len mustDeepCopy mustHas mustUniq mustWithout ne print printf println \
    set substr toLiteral toString trimPrefix trimSuffix trunc uniq unset without";

pub struct Function {
    pub name: &'static str,
    pub parameters: Vec<Parameter>,
    pub is_variadic: bool,
    pub result: Type,
    pub run: Run,
    only_copies_text: bool,
}

impl Function {
    pub fn new(name: &'static str, signature: &str, run: Run) -> Self {
        let (parameters, result) = signature
            .split_once("->")
            .expect("a signature has a result");
        Self {
            name,
            parameters: parameters
                .split_whitespace()
                .map(Parameter::named)
                .collect(),
            is_variadic: parameters.contains("..."),
            result: Parameter::named(result.trim()).of_type,
            run,
            only_copies_text: COPYING.split(' ').any(|copying| copying == name),
        }
    }

    pub fn parameter(&self, index: usize) -> Parameter {
        self.parameters[index.min(self.parameters.len() - 1)]
    }

    /// Whether calling it shows that the template allows for an empty argument.
    pub fn is_test(&self) -> bool {
        (self.result == Type::Bool && self.name != "toBool") || self.name == "len"
    }

    /// Whether some types of argument make it fail.
    pub fn may_refuse(&self) -> bool {
        self.parameters
            .iter()
            .any(|parameter| parameter.reading == Reading::Top)
    }
}

pub struct Call<'c, 'a> {
    pub function: &'static Function,
    pub arguments: &'c [Value],
    pub at: &'c Range<usize>,
    pub host: &'c mut Host<'a>,
    /// What the result is to be marked with.
    pub marks: Marks,
}

pub fn check_count(function: &Function, count: usize, is_method: bool) -> Evaluated<()> {
    let least = function.parameters.len() - usize::from(function.is_variadic);
    if count == least || (count > least && function.is_variadic) {
        return Ok(());
    }
    let (name, receiver) = (function.name, usize::from(is_method));
    let (wanted, given) = (least - receiver, count - receiver);
    let at_least = if function.is_variadic {
        "at least "
    } else {
        ""
    };
    let plural = if wanted == 1 { "" } else { "s" };
    let message = format!("{name} takes {at_least}{wanted} argument{plural}, and gets {given}");
    let help =
        "a piped value counts as the last one, and a call that is an argument needs parentheses";
    Err(Fault::mistake(message, help))
}

/// A number that is written out takes the type of its parameter. No other value is converted.
pub fn adapt_literal(literal: &Value, wanted: Type) -> Value {
    let data = match literal.data {
        Data::Int(number, _) if wanted.is_integer() => Data::Int(number, wanted),
        Data::Int(number, _) if wanted == Type::Float => Data::Float(number as f64),
        Data::Float(number) if wanted.is_integer() && number.fract() == 0.0 => {
            Data::Int(number as i64, wanted)
        }
        _ => return literal.clone(),
    };
    Value::from(data).marked(literal.marks)
}

pub fn check_type(function: &Function, index: usize, value: Value) -> Evaluated {
    let (wanted, given) = (function.parameter(index).of_type, value.type_of());
    if wanted == Type::Any || wanted == given || matches!(value.data, Data::Unknown(_, Type::Any)) {
        return Ok(value);
    }
    match (&value.data, wanted) {
        (Data::Missing, Type::Map) => return Ok(Value::nil_map(wanted)),
        (Data::Missing, Type::List) => return Ok(Value::list_or_nil(wanted, Vec::new())),
        _ => {}
    }
    let help = match (wanted, given) {
        (Type::Map, Type::StringMap) => {
            "read it with `index`, or convert it with `toJson | fromJson`"
        }
        (Type::Int, _) => "convert it with `toInt`",
        (Type::String, Type::Bool) if function.name == "toBool" => {
            "it is a Boolean already; to lose its quotes, write `| printf \"%t\" | toBool`"
        }
        (Type::String, _) => "convert it with `printf \"%v\"` or `toJson`",
        (Type::Bool, _) => "convert it with `toBool`, or test it with `empty`",
        _ => "check the order of the arguments",
    };
    let (name, number, wanted, given) = (
        function.name,
        index + 1,
        wanted.describe(),
        value.describe(),
    );
    let message = format!("{name} takes {wanted} as argument {number}, and gets {given}");
    Err(Fault::unsuitable(&value, message, help))
}

impl<'c, 'a> Call<'c, 'a> {
    pub fn new(
        function: &'static Function,
        arguments: &'c [Value],
        at: &'c Range<usize>,
        host: &'c mut Host<'a>,
    ) -> Self {
        Self {
            function,
            arguments,
            at,
            host,
            marks: Marks::default(),
        }
    }

    pub fn run(&mut self) -> Evaluated {
        let mut result = self
            .read_arguments()
            .and_then(|()| (self.function.run)(self));
        if matches!(result, Err(Fault::Unknown(_))) {
            let (name, given, marks) = (self.function.name, self.arguments, self.marks);
            let run = |arguments: &[Value]| {
                let mut inner = Call::new(self.function, arguments, self.at, self.host);
                inner.marks = marks;
                let result = (self.function.run)(&mut inner);
                self.marks = inner.marks;
                result
            };
            result = opaque::result_of(name, given, marks, run).unwrap_or(result);
        }
        meter::check()?;
        let value = match result {
            Err(Fault::Unknown(mut why)) => {
                // The reason may quote an argument, such as the kind that is looked up.
                let has_secret = self.arguments.iter().any(|value| value.marks().is_secret);
                if has_secret && !self.host.setting.shows_secrets {
                    why = redact(&why).into();
                }
                let is_untyped = |value: &Value| matches!(value.data, Data::Unknown(_, Type::Any));
                // The unknown argument may have a type on which the function fails.
                if self.arguments.iter().any(is_untyped) && self.function.may_refuse() {
                    self.host.cast_doubt(&why);
                }
                Data::Unknown(why, self.function.result).into()
            }
            result => result?,
        };
        match &value.data {
            Data::String(bytes) => check_bytes(bytes.len())?,
            Data::List(list) if Rc::strong_count(list) == 1 => check_items(list.items().len())?,
            _ => {}
        }
        if self.function.is_test() {
            self.host.test(self.marks);
            self.marks.remark = None;
        }
        let value = value.marked(self.marks);
        Ok(if self.marks.is_secret {
            opaque::sealed(value)
        } else {
            value
        })
    }

    fn read_arguments(&mut self) -> Evaluated<()> {
        let mut doubt = None;
        for (index, value) in self.arguments.iter().enumerate() {
            match self.function.parameter(index).reading {
                Reading::Carried => {}
                Reading::Top => {
                    self.marks = self.marks.and(value.marks());
                    if let Data::String(bytes) | Data::Opaque(bytes) = &value.data {
                        self.pay_for_text(bytes.len())?;
                    }
                }
                Reading::Whole => match self.read_whole(value) {
                    Err(Fault::Unknown(why)) => doubt = doubt.or(Some(why)),
                    other => other?,
                },
            }
        }
        doubt.map_or(Ok(()), |why| Err(why.into()))
    }

    fn pay_for_text(&self, length: usize) -> Evaluated<()> {
        if self.function.only_copies_text {
            steps::count_bytes(length);
        } else {
            steps::count_items(length);
        }
        meter::check()
    }

    /// Makes the result depend on all of a value, which is then safe to recurse through.
    pub fn read_whole(&mut self, value: &Value) -> Evaluated<()> {
        let survey = value.survey()?;
        self.pay_for_text(survey.text_size)?;
        self.marks = self.marks.and(survey.marks);
        survey.doubt.map_or(Ok(()), |why| Err(why.into()))
    }

    /// Adds a note that is reported only if the result is printed.
    pub fn remark(&mut self, mut note: Note) {
        if self.marks.is_secret && !self.host.setting.shows_secrets {
            note.message = redact(&note.message);
        }
        self.marks = self.marks.and(self.host.remark(note, self.at));
    }

    pub fn known(&self, index: usize) -> Evaluated<&'c Value> {
        let value = &self.arguments[index];
        value.doubt().map_or(Ok(value), |why| Err(why.into()))
    }

    /// The error for an argument that is not what the function works on.
    pub fn refuse(&self, value: &Value, wanted: &str) -> Fault {
        let (name, given) = (self.function.name, value.describe());
        let message = format!("{name} takes {wanted}, and gets {given}");
        Fault::unsuitable(
            value,
            message,
            "check the order and the types of the arguments",
        )
    }

    pub fn bytes(&self, index: usize) -> Evaluated<&'c [u8]> {
        match &self.known(index)?.data {
            Data::String(bytes) => Ok(bytes),
            _ => Err(self.refuse(&self.arguments[index], "a string")),
        }
    }

    pub fn text(&self, index: usize) -> Evaluated<&'c str> {
        str::from_utf8(self.bytes(index)?).map_err(|_| {
            let name = self.function.name;
            Fault::unknown(format!(
                "{name} is not worked out for text that is not UTF-8"
            ))
        })
    }

    pub fn int(&self, index: usize) -> Evaluated<i64> {
        match self.known(index)?.data {
            Data::Int(number, _) => Ok(number),
            _ => Err(self.refuse(&self.arguments[index], "an int")),
        }
    }

    pub fn map(&self, index: usize) -> Evaluated<&'c Rc<Map>> {
        match &self.known(index)?.data {
            Data::Map(map) => Ok(map),
            _ => Err(self.refuse(&self.arguments[index], "a map")),
        }
    }

    pub fn items(&self, index: usize) -> Evaluated<&'c [Value]> {
        let value = &self.arguments[index];
        match &value.data {
            Data::List(list) => Ok(list.items()),
            Data::Unknown(why, of_type) if of_type.is_list() || *of_type == Type::Any => {
                Err(why.clone().into())
            }
            _ => Err(self.refuse(value, "a list")),
        }
    }

    pub fn time(&self, index: usize) -> Evaluated<Time> {
        match &self.known(index)?.data {
            Data::Time(time) => Ok(**time),
            _ => Err(self.refuse(&self.arguments[index], "a time")),
        }
    }
}
