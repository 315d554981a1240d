"""Usage: ENVELOPE FILE. Has in-toto's own libraries read the envelope, and writes what gpg must then verify."""
import hashlib
import json
import sys
from pathlib import Path

from google.protobuf import json_format
from in_toto_attestation.predicates.provenance.v1.provenance_pb2 import Provenance
from in_toto_attestation.predicates.test_result.v0.test_result_pb2 import TestResult
from in_toto_attestation.v1.statement import Statement
from in_toto_attestation.v1.statement_pb2 import Statement as StatementMessage
from securesystemslib.dsse import Envelope

envelope = Envelope.from_dict(json.loads(Path(sys.argv[1]).read_text()))
message = json_format.Parse(envelope.payload, StatementMessage())
Statement.copy_from_pb(message).validate()
predicates = {
    "https://slsa.dev/provenance/v1": Provenance,
    "https://in-toto.io/attestation/test-result/v0.1": TestResult,
}
json_format.ParseDict(json.loads(envelope.payload)["predicate"], predicates[message.predicate_type]())
if message.subject[0].digest["sha256"] != hashlib.sha256(Path(sys.argv[2]).read_bytes()).hexdigest():
    sys.exit("the statement is about another file")
(signature,) = envelope.signatures.values()
Path("signed").write_bytes(envelope.pae())
Path("signed.sig").write_bytes(bytes.fromhex(signature.signature))
