//! Writes the model as each dialect spells it, straight into the reply.

use jiff::Timestamp;
use jiff::fmt::temporal::DateTimePrinter;
use serde::ser::SerializeMap;
use serde::{Serialize, Serializer};
use serde_json::{Value, json};

use crate::model::Dialect::{self, V0_1, V0_3, V1};
use crate::model::{Artifact, File, Message, Part, State, Task, Webhook};

const MICROSECONDS: DateTimePrinter = DateTimePrinter::new().precision(Some(6));

/// The result of a send, or one item of a stream.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Event<'a> {
    /// A whole task, with at most this much history.
    Task(&'a Task, Option<usize>),
    /// An answer with no task, and its context's id.
    Message(&'a Message, &'a str),
    /// The state that a task has reached.
    Status(&'a Task),
    /// A task's artifact at this index.
    Artifact(&'a Task, usize),
}

/// A value, to be written in a dialect.
#[derive(Clone, Copy)]
struct In<T>(Dialect, T);

#[derive(Clone, Copy)]
struct TaskView<'a> {
    task: &'a Task,
    history: Option<usize>,
    artifacts: bool,
}

#[derive(Clone, Copy)]
struct MessageView<'a> {
    message: &'a Message,
    context_id: &'a str,
    task_id: Option<&'a str>,
}

struct Status<'a>(&'a Task);
struct Update<'a>(&'a Task, Option<usize>);

impl Dialect {
    pub(crate) fn event(self, event: Event<'_>) -> impl Serialize + Clone {
        In(self, event)
    }

    /// A task with at most `history` messages, or all.
    pub(crate) fn task(
        self,
        task: &Task,
        history: Option<usize>,
        artifacts: bool,
    ) -> impl Serialize {
        In(self, TaskView { task, history, artifacts })
    }

    /// A webhook, less its credentials.
    pub(crate) fn webhook(self, task_id: &str, webhook: &Webhook) -> Value {
        let mut config = json!({ "id": webhook.id, "url": webhook.url });
        if let Some(token) = &webhook.token {
            config["token"] = token.as_str().into();
        }
        match (self, &webhook.scheme) {
            (V1, Some(scheme)) => config["authentication"] = json!({ "scheme": scheme }),
            (_, Some(scheme)) => config["authentication"] = json!({ "schemes": [scheme] }),
            (_, None) => {}
        }
        match self {
            V1 => {
                config["taskId"] = task_id.into();
                config
            }
            V0_3 => json!({ "taskId": task_id, "pushNotificationConfig": config }),
            V0_1 => json!({ "id": task_id, "pushNotificationConfig": config }),
        }
    }

    /// Begins an object. Only 0.3 says what kind it is.
    fn object<S: Serializer>(self, to: S, kind: &str) -> Result<S::SerializeMap, S::Error> {
        let mut object = to.serialize_map(None)?;
        if self == V0_3 {
            object.serialize_entry("kind", kind)?;
        }
        Ok(object)
    }

    /// Writes one side of a union: in 1.0 under its name, and otherwise bare.
    fn one_of<S, T>(self, to: S, name: &str, value: T) -> Result<S::Ok, S::Error>
    where
        S: Serializer,
        In<T>: Serialize,
    {
        let value = In(self, value);
        if self == V1 { to.collect_map([(name, value)]) } else { value.serialize(to) }
    }
}

/// A list that is written without being collected.
struct Each<I>(I);

impl<I: Iterator<Item: Serialize> + Clone> Serialize for Each<I> {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        to.collect_seq(self.0.clone())
    }
}

impl Serialize for In<Event<'_>> {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        let Self(dialect, event) = *self;
        match event {
            Event::Task(task, history) => {
                dialect.one_of(to, "task", TaskView { task, history, artifacts: true })
            }
            Event::Message(message, context_id) => {
                dialect.one_of(to, "message", MessageView { message, context_id, task_id: None })
            }
            Event::Status(task) => dialect.one_of(to, "statusUpdate", Update(task, None)),
            Event::Artifact(task, at) => {
                dialect.one_of(to, "artifactUpdate", Update(task, Some(at)))
            }
        }
    }
}

impl Serialize for In<TaskView<'_>> {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        let Self(dialect, TaskView { task, history, artifacts }) = *self;
        let mut object = dialect.object(to, "task")?;
        object.serialize_entry("id", &task.id)?;
        let context = if dialect == V0_1 { "sessionId" } else { "contextId" };
        object.serialize_entry(context, &task.context_id)?;
        object.serialize_entry("status", &In(dialect, Status(task)))?;
        if artifacts && !task.artifacts.is_empty() {
            let each = task.artifacts.iter().enumerate().map(|artifact| In(dialect, artifact));
            object.serialize_entry("artifacts", &Each(each))?;
        }
        let recent =
            &task.history[history.map_or(0, |kept| task.history.len().saturating_sub(kept))..];
        if !recent.is_empty() {
            let each = recent.iter().map(|message| In(dialect, MessageView::of(task, message)));
            object.serialize_entry("history", &Each(each))?;
        }
        object.end()
    }
}

impl Serialize for In<Update<'_>> {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        let Self(dialect, Update(task, artifact)) = *self;
        let kind = if artifact.is_some() { "artifact-update" } else { "status-update" };
        let mut object = dialect.object(to, kind)?;
        if dialect == V0_1 {
            object.serialize_entry("id", &task.id)?;
        } else {
            object.serialize_entry("taskId", &task.id)?;
            object.serialize_entry("contextId", &task.context_id)?;
        }
        if let Some(index) = artifact {
            object.serialize_entry("artifact", &In(dialect, (index, &task.artifacts[index])))?;
            if dialect != V0_1 {
                object.serialize_entry("lastChunk", &true)?;
            }
        } else {
            object.serialize_entry("status", &In(dialect, Status(task)))?;
            if dialect != V1 {
                object.serialize_entry("final", &(task.state != State::Working))?;
            }
        }
        object.end()
    }
}

impl Serialize for In<Status<'_>> {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        let Self(dialect, Status(task)) = *self;
        let mut object = to.serialize_map(None)?;
        object.serialize_entry("state", dialect.state(task.state))?;
        if let Some(note) = &task.note {
            object.serialize_entry("message", &In(dialect, MessageView::of(task, note)))?;
        }
        let time = Timestamp::from_microsecond(task.updated_at).unwrap_or_default();
        object.serialize_entry("timestamp", &MICROSECONDS.timestamp_to_string(&time))?;
        object.end()
    }
}

impl<'a> MessageView<'a> {
    fn of(task: &'a Task, message: &'a Message) -> Self {
        Self { message, context_id: &task.context_id, task_id: Some(&task.id) }
    }
}

impl Serialize for In<MessageView<'_>> {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        let Self(dialect, MessageView { message, context_id, task_id }) = *self;
        let mut object = dialect.object(to, "message")?;
        if dialect != V0_1 {
            object.serialize_entry("messageId", &message.id)?;
            object.serialize_entry("contextId", context_id)?;
            task_id.map_or(Ok(()), |id| object.serialize_entry("taskId", id))?;
        }
        object.serialize_entry("role", dialect.role(message.role))?;
        object.serialize_entry("parts", &Each(message.parts.iter().map(|p| In(dialect, p))))?;
        if let Some(metadata) = &message.metadata {
            object.serialize_entry("metadata", metadata)?;
        }
        object.end()
    }
}

impl Serialize for In<(usize, &Artifact)> {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        let Self(dialect, (index, artifact)) = *self;
        let mut object = to.serialize_map(None)?;
        match dialect {
            V0_1 => object.serialize_entry("index", &index)?,
            _ => object.serialize_entry("artifactId", &artifact.name)?,
        }
        object.serialize_entry("name", &artifact.name)?;
        object.serialize_entry("parts", &Each(artifact.parts.iter().map(|p| In(dialect, p))))?;
        object.end()
    }
}

impl Serialize for In<&Part> {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        let Self(dialect, part) = *self;
        let kind = match part {
            Part::Text(_) => "text",
            Part::Data(_) => "data",
            Part::File(_) => "file",
        };
        let mut object = dialect.object(to, kind)?;
        if dialect == V0_1 {
            object.serialize_entry("type", kind)?;
        }
        match part {
            Part::Text(text) => object.serialize_entry(kind, text)?,
            // Before 1.0, data must be an object.
            Part::Data(value) if dialect != V1 && !value.get().starts_with('{') => {
                object.serialize_entry(kind, &Fields([("value", Some(value))]))?;
            }
            Part::Data(value) => object.serialize_entry(kind, value)?,
            Part::File(file) if dialect == V1 => {
                let Fields(fields) = file_fields(file, ["filename", "mediaType", "raw", "url"]);
                for (name, value) in fields.iter().filter(|(_, value)| value.is_some()) {
                    object.serialize_entry(name, value)?;
                }
            }
            Part::File(file) => {
                object.serialize_entry(
                    kind,
                    &file_fields(file, ["name", "mimeType", "bytes", "uri"]),
                )?;
            }
        }
        object.end()
    }
}

/// An object of the fields that are present.
struct Fields<'a, T, const N: usize>([(&'static str, Option<&'a T>); N]);

impl<T: Serialize, const N: usize> Serialize for Fields<'_, T, N> {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        to.collect_map(self.0.iter().filter_map(|(name, value)| Some((name, (*value)?))))
    }
}

fn file_fields<'a>(file: &'a File, names: [&'static str; 4]) -> Fields<'a, String, 4> {
    let values = [&file.name, &file.media_type, &file.bytes, &file.url];
    Fields(std::array::from_fn(|at| (names[at], values[at].as_ref())))
}
