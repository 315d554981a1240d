//! What `repo` prints for the admins of its nodes.

use crate::model::{DistroId, Steps, Subscription};

/// All but the file's own lines are comments, so that the block can be pasted whole.
pub fn instructions(distro: &DistroId, subscription: &Subscription) -> String {
    let Subscription { steps, text, pin, other_managers, .. } = subscription;
    let mut block = format!("\n\n# On {distro}, save this as {}\n{text}", file_and_key(steps));
    if let Some(pin) = pin {
        block += &format!(
            "# So that no other repository's kubectl wins, copy kubernetes.pref from there to {}\n",
            pin.file
        );
    }
    block += &commands(steps);
    for other in other_managers {
        block +=
            &format!("\n# With {}, save it as {}\n", other.manager.name(), file_and_key(other));
        block += &commands(other);
    }
    block
}

fn file_and_key(steps: &Steps) -> String {
    match &steps.key_command {
        Some(command) => format!("{}, and fetch the key:\n#   {command}", steps.file),
        None => steps.file.to_owned(),
    }
}

fn commands(steps: &Steps) -> String {
    format!("# To hold:      {}\n# To roll back: {}", steps.hold, steps.rollback)
}
