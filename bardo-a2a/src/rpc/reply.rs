//! Addresses responses to the request that they answer.

use std::collections::BTreeMap;

use jsonrpsee::MethodResponse;
use jsonrpsee_types::{Id, Response, ResponsePayload};
use serde::Serialize;
use serde_json::value::RawValue;

use crate::model::{Dialect, RpcError};

/// The id of a request. Its methods give responses as JSON text.
#[derive(Clone, Debug)]
pub(super) enum ReplyTo {
    /// A string, a natural number or null.
    Id(Id<'static>),
    /// An id that JSON-RPC allows and jsonrpsee's [`Id`] cannot hold, such as `-7` or `1.5`.
    Verbatim(Box<RawValue>),
}

impl ReplyTo {
    /// A2A has no notifications, so a request without an id is answered under null.
    pub(super) fn new(id: Option<&RawValue>) -> Self {
        let Some(id) = id else { return Self::Id(Id::Null) };
        // `Id` deserialises by trial, which allocates an error for each form that does not fit.
        let known = (id.get().parse().map(Id::Number))
            .or_else(|_| serde_json::from_str(id.get()).map(|text: String| Id::Str(text.into())));
        known.map_or_else(|_| Self::Verbatim(id.to_owned()), Self::Id)
    }

    /// The id that jsonrpsee works with.
    pub(super) fn id(&self) -> Id<'static> {
        match self {
            Self::Id(id) => id.clone(),
            Self::Verbatim(_) => Id::Null,
        }
    }

    pub(super) fn success(&self, result: impl Serialize + Clone) -> String {
        let response = Response::new(ResponsePayload::success(result), self.id());
        self.address(serde_json::to_string(&response).expect("the model is JSON"))
    }

    pub(super) fn failure(&self, error: RpcError, dialect: Dialect) -> String {
        self.finish(MethodResponse::error(self.id(), error.into_object(dialect)))
    }

    /// The text of a response that jsonrpsee made under [`id`](Self::id).
    pub(super) fn finish(&self, response: MethodResponse) -> String {
        self.address(Box::<str>::from(response.into_json()).into())
    }

    fn address(&self, response: String) -> String {
        let Self::Verbatim(id) = self else { return response };
        let mut members: BTreeMap<&str, &RawValue> =
            serde_json::from_str(&response).expect("a response is an object");
        members.insert("id", id);
        serde_json::to_string(&members).expect("its members are JSON")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_id_comes_back_as_it_was_sent_and_the_result_is_left_alone() {
        for id in ["0", r#""a""#, "-7", "1.50", "1e400", "18446744073709551616", r#""\ud800""#] {
            let to = ReplyTo::new(Some(serde_json::from_str(id).unwrap()));
            for result in ["null", r#"{"id":null,"big":1e400}"#] {
                let response = to.success(serde_json::from_str::<&RawValue>(result).unwrap());
                let members: BTreeMap<&str, &RawValue> = serde_json::from_str(&response).unwrap();
                let members: Vec<_> = members.into_iter().map(|(k, v)| (k, v.get())).collect();
                assert_eq!(members, [("id", id), ("jsonrpc", r#""2.0""#), ("result", result)]);
            }
        }
    }
}
