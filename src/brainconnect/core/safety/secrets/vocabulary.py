"""The words by which names and values are judged. All are lower-case."""


def word_set(text: str) -> frozenset[str]:
    """Return the words of a text as a set."""
    return frozenset(text.split())


# What images and tutorials ship with. Everyone knows these, so masking one protects nothing.
DEFAULT_VALUES = word_set(
    """postgres postgresql mysql mariadb mongo mongodb redis rabbitmq guest admin root toor sa
    minio minioadmin minio123 elastic neo4j keycloak grafana airflow vagrant ubuntu raspberry
    oracle tiger cassandra wordpress sonar jenkins tomcat docker kafka influxdb clickhouse
    anonymous android changeit changeme letmein qwerty abc123 abcd1234 abcdef passw0rd p@ssw0rd
    p@ssword pa55word s3cr3t s3cret supersecret topsecret mysecretpassword mypassword mypass
    mysecret mytoken myapikey yourpassword yourtoken yourapikey newpassword oldpassword rootpassword
    rootpass testpass testpassword devpass devpassword dbpass dbpassword secretpassword secretkey
    apikey foobar localstack homestead prom-operator yourstrong!passw0rd yourstrong@passw0rd
    yourstrong(!)password x-oauth-basic x-access-token passwort contraseña senha пароль rootroot
    adminadmin https"""
)
# One of these makes a value that is made of words a stand-in.
SAMPLE_WORDS = word_set(
    """your yours example sample dummy fake placeholder changeme change replace replaceme insert
    redacted todo tbd fixme here insecure unsafe mock xxx yyy foo"""
)
STAGES = word_set(
    """prod production prd live staging stage stg dev development test testing qa uat sandbox local
    ci demo eu us old new current previous primary secondary main default v"""
)
# A value made only of these is a stand-in too.
FILLER_WORDS = (STAGES | DEFAULT_VALUES) | word_set(
    """my the a an some any very really super top strong secure long random not real only for use in
    do me is it this of and or to pass password passwd passphrase pw pwd secret token key api access
    auth jwt client app db database user username name value string id bar baz abc xyz def sk goes
    wrong invalid valid bad correct plain text bearer refresh session private signing at least
    characters chars with"""
)
# The last word of the name of a stored secret, or of a variable that holds one.
RESOURCE_WORDS = word_set(
    """secret secrets credential credentials creds cert certs certificate tls ssl key keys token
    tokens password passwords passwd pass pw pwd auth config env name id ref file path hash login
    vault store manager db database account sa registry regcred pull value field input param arg
    str bytes header type policy"""
)
# A quoted sentence with one of these is a message or an instruction, however it is assigned.
MESSAGE_WORDS = (SAMPLE_WORDS | RESOURCE_WORDS) | word_set(
    "must should enter see ask set stored required invalid generate generated value characters"
)
# Words of sentences, types and states. A passphrase seldom has one, and a remark nearly always.
PROSE_WORDS = word_set(
    """the a an and or not no yes for from with without when where which that this these those per
    only never always every each any all in into on at to of by as is are was were be been has have
    must should can cannot will may do does it its you your we our my they their if than then same
    see ask use set get enter type choose provide confirm forgot reset change please try again
    true false none null nil undefined empty blank unset unknown missing invalid incorrect wrong
    required optional default auto manual off include omit inherit allow deny read write keep kept
    sent known hidden shown given taken written lost weak strong long short secure sensitive valid
    case random plain plaintext str string bytes text bool boolean int integer number object char
    varchar input prompt env environment variable vault keychain keyring bitwarden lastpass keepass
    bcrypt scrypt hash await async new lambda function self this var let const return value data
    password passwords passphrase secret secrets token tokens key keys field file user name login
    one time two factor sign up out self service end least most more less too very characters
    obsolete insecure complex simpler stronger weaker shorter longer unique constant outdated
    corrupt     correcta correcto expired overdue nowhere secrets unusual standard numbers letters
    digits     keeper dashlane onepassword lowercase uppercase mismatch compulsory obligatoire
    obligatoria     erforderlich obligatorisch cleartext ciphertext readonly     below above here
    there elsewhere later pending temporary mandatory automatic expires rotation     der die das ist
    nicht und oder ein le la les est pas de du el los es en il di не и в"""
)
