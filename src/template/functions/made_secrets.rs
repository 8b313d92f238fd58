//! Secrets that a controller will make of an object in the sources, such as an ExternalSecret.

use crate::api::secret::{self, Maker, Shape};
use crate::template::call::Call;
use crate::template::dialect::Dialect;
use crate::template::fault::{Evaluated, Fault};
use crate::template::lookup::ObjectKind;
use crate::template::steps;

pub(super) const SECRET: ObjectKind = ObjectKind::new("v1", "Secret");

/// What may make Secrets in a namespace where the template runs. A hub may manage itself, so what
/// a policy enforces counts there too.
fn makers<'a>(call: &Call<'_, 'a>, namespace: &str) -> impl Iterator<Item = &'a Maker> {
    let is_on_hub = call.host.dialect == Dialect::Hub;
    let all = call.host.setting.secret_makers;
    steps::count_items(all.len());
    let cluster = call.host.setting.lookup.cluster_name();
    all.iter()
        .filter(move |it| cluster.is_none_or(|name| !it.absent_from.contains(name)))
        .filter(move |it| (is_on_hub || it.is_wrapped) && it.may_be_in(namespace))
}

/// Fails if the export lacks a Secret that is still to be made. An empty name stands for any.
pub(super) fn check_none_is_due(
    call: &Call,
    kind: ObjectKind,
    namespace: &str,
    name: &str,
) -> Evaluated<()> {
    if (kind.api_version, kind.kind) != (SECRET.api_version, SECRET.kind) {
        return Ok(());
    }
    let lookup = call.host.setting.lookup;
    for maker in makers(call, namespace) {
        let (object, made) = (&maker.object, maker.secret_name());
        if !name.is_empty() && name != made {
            continue;
        }
        let place = if namespace.is_empty() {
            object.namespace()
        } else {
            namespace
        };
        // If the cluster has the maker already, the lack of its Secret is a real failure.
        let kind = ObjectKind::new(object.api_version(), object.object_kind());
        let has_failed = maker.is_wrapped
            && matches!(lookup.get(kind, place, object.name()),
                Ok(Some(live)) if secret::made_by(&live.object) == Some(made));
        if !has_failed && matches!(lookup.get(SECRET, place, made), Ok(None)) {
            let maker = object.identity();
            return Err(Fault::unknown(format!(
                "it reads a Secret that `{maker}` has yet to make"
            )));
        }
    }
    Ok(())
}

/// The stand-in for a key of a Secret that is certainly made on the hub, unless the export has
/// that value. It depends on the maker's `spec`, so that `diff` takes an edit there for a change.
pub(super) fn stand_in(call: &Call, namespace: &str, name: &str, key: &str) -> Option<String> {
    let maker = makers(call, namespace).find(|it| {
        !it.is_wrapped && it.object.namespace() == namespace && it.secret_name() == name
    })?;
    if !maker.may_give(key) {
        return None;
    }
    let exported = call.host.setting.lookup.get(SECRET, namespace, name);
    let value = exported.ok().flatten().and_then(|stored| stored.data(key));
    if value.is_some_and(|it| !secret::is_withheld(it)) || namespace.is_empty() || key.is_empty() {
        return None;
    }
    let spec = crate::yaml::emit_for_template(&maker.object["spec"].without("refreshInterval"));
    steps::count_items(spec.len());
    let origin = [&spec, namespace, name, key].map(str::as_bytes);
    Some(secret::stand_in(Shape::Word, &origin))
}
