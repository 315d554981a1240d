//! A private key is readable by all only where a `mode` says so.

use crate::common::Sandbox;
use crate::{BUILD, configured};

fn agent(files: &str) -> Sandbox {
    let sandbox = configured(&format!(
        "packages = ['agent']\n[package.agent]\nversion = '1'\narch = 'all'\nusers = [{{ name = 'agent' }}]\nfiles = [{files}]"
    ));
    sandbox
        .sh("openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=a -keyout tls.key -out tls.crt")
        .ok();
    sandbox
}

/// The names of the files in /opt/a that have this mode, on which dpkg and rpm must agree.
fn with_mode(sandbox: &Sandbox, mode: &str) -> String {
    let names = |list: &str| {
        let pick =
            format!("awk '$1 == \"{mode}\" && sub(\"^.?/opt/a/\", \"\", $NF) {{ print $NF }}'");
        sandbox.sh(&format!("{list} | {pick} | LC_ALL=C sort | xargs")).ok()
    };
    let by_dpkg = names("dpkg-deb -c dist/debian12/agent*");
    assert_eq!(names("rpm -qplv dist/el9/agent*"), by_dpkg);
    by_dpkg.trim().to_owned()
}

#[test]
fn each_form_of_key_is_known_and_what_only_looks_like_one_is_not() {
    let sandbox = agent("{ source = 'tree', path = '/opt/a' }");
    sandbox
        .sh(r#"mkdir tree; cd tree; key=../tls.key; crt=../tls.crt
        cp $key key-pkcs8; cat $crt $key >key-bundle; sed 's/$/\r/' $key | iconv -t UTF-16 >key-windows
        openssl ec -in $key -aes128 -passout pass:word -out key-encrypted
        openssl ec -in $key -outform der -out key-sec1
        openssl genpkey -algorithm ed25519 -outform der -out key-der
        openssl pkcs12 -export -inkey $key -in $crt -passout pass: -out key-p12
        printf 'client-certificate-data: %s\nclient-key-data: %s\n' $(base64 -w0 $crt) $(base64 -w0 $key) >key-kubeconfig
        printf '{"private_key": "%s"}' "$(awk '{ printf "%s\\n", $0 }' $key)" >key-json
        printf 'AGE-SECRET-KEY-1%058d\n' 0 >key-age
        export GNUPGHOME=$(mktemp -d); trap 'gpgconf --kill gpg-agent; rm -r $GNUPGHOME' EXIT
        gpg --batch -q --passphrase '' --quick-generate-key a ed25519
        gpg --export-secret-keys >key-gpg; gpg --armor --export-secret-keys >key-asc

        cp $crt open-crt; gpg --export >open-gpg
        openssl x509 -in $crt -outform der -out open-der
        openssl pkey -in $key -pubout -out open-pub
        openssl pkcs12 -export -nokeys -in $crt -passout pass: -out open-p12
        echo "certificate-authority-data: $(base64 -w0 $crt)" >open-kubeconfig
        echo 'grep -e "-----BEGIN RSA PRIVATE KEY-----" "$1"' >open-script"#)
        .ok();
    sandbox.kubesmith(BUILD).ok();
    let named = |start: &str| sandbox.sh(&format!("cd tree; LC_ALL=C; echo {start}*")).ok();
    assert_eq!(with_mode(&sandbox, "-rw-------"), named("key-").trim());
    assert_eq!(with_mode(&sandbox, "-rw-r--r--"), named("open-").trim());
}

#[test]
fn it_holds_however_the_key_is_given_and_a_mode_or_group_decides() {
    let sandbox = agent(
        "{ source = 'tls.key', path = '/opt/a/source' }, { template = 'tls.key', path = '/opt/a/template' },
         { source = 'large', path = '/opt/a/large' }, { content = '''KEY''', path = '/opt/a/content' },
         { source = 'tls.key', path = '/opt/a/group', group = 'agent' },
         { source = 'tls.key', path = '/opt/a/open', mode = '0644' },
         { template = 'tls.key', path = '/opt/a/opened' }, { path = '/opt/a/opened', mode = '0644' }",
    );
    sandbox.write(
        "kubesmith.toml",
        sandbox.read("kubesmith.toml").replace("KEY", &sandbox.read("tls.key")),
    );
    sandbox
        .sh(&format!(
            "cp tls.key large; truncate -s 9M large; kubesmith {BUILD} --compression gzip:1"
        ))
        .ok();
    assert_eq!(with_mode(&sandbox, "-rw-------"), "content large source template");
    assert_eq!(with_mode(&sandbox, "-rw-r-----"), "group");
    assert_eq!(with_mode(&sandbox, "-rw-r--r--"), "open opened");
    sandbox.kubesmith("reproduce dist --binaries large").ok();
}

#[test]
fn a_key_in_place_of_a_built_in_file_does_not_take_its_mode() {
    let sandbox = agent("");
    sandbox.write(
        "kubesmith.toml",
        "package.kubectl.files = [{ template = 'tls.key', path = '/usr/share/bash-completion/completions/kubectl' }]",
    );
    sandbox
        .sh(&format!(
            "kubesmith {BUILD}; dpkg-deb -c dist/debian12/kubectl* | grep completions/kubectl$"
        ))
        .says(0, &["-rw-------"]);
}
