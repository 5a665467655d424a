// Words that mean something else too, so that hiding them all over a session would spoil it and protect nobody.
const words = (list: string) => list.trim().split(/\s+/);

const ACCOUNTS = words(`
  root admin administrator user users username guest owner default public shared nobody daemon system service operator
  dev devel developer development deploy deployer devops ops build builder worker runner agent assistant bot coder code
  app apps application web www www-data server client host local localhost home work workspace office personal desktop
  laptop computer machine main master staff student teacher team support manager engineer analyst tester customer
  ubuntu debian centos fedora alpine arch kali linux mac macbook apple windows android amazon google azure cloud lenovo
  dell ec2-user azureuser vagrant docker container sandbox vscode codespace codespaces gitpod jovyan jupyter colab
  jenkins circleci travis github gitlab git node python ruby rust java claude codex gemini openhands cursor copilot openai anthropic
  ollama lm-studio postgres postgresql mysql mariadb mongo mongodb redis oracle sqlite elastic rabbitmq kafka minio
  grafana keycloak airflow django laravel wordpress nginx apache tomcat hadoop spark neo4j clickhouse supabase`);

const STAND_INS = words(`
  test tests testing testbed demo example sample dummy fake mock stub temp tmp foo bar baz foobar hello world secret
  secrets password passwd pass token tokens key keys apikey bearer basic auth credentials changeme changeit unused
  ignored invalid valid wrong correct incorrect something anything nothing whatever someone other another`);

const COMMON = words(`
  about access account action active all and any api archive array assets async available backup base bash before bin
  blank body branch browser buffer cache call case change check class command common config configuration connect
  console content context control core create current custom dashboard data database debug delete description details
  different directory disabled docs document documents domain download downloads edit email enabled encrypted entire env
  environment error event events export external false feature field file files first folder for form format function
  general global good great group header help here hidden image images import index info input install internal item
  items json known label last length less lib library link list log login logs long lost manual media message method
  model models module name network new next normal not note notes now number object okay old one only open option
  options output package page parameters parent path pending plain plaintext present private prod production profile
  program project projects prompt properties query random read ready release remote repo repository request reset
  resource response result right role run runtime safe same schema script scripts search secure select send session
  settings setup share shell short simple site small source src staging standard start state static status storage store
  string strong style summary table target task tasks template text that the there this time title tool tools true two
  type unique unknown update upload url usage usr value values var version view weak window with write
  art bill chase dawn drew frank grace grant hope jack jan june mar mark max may miles min pat ray rich rob rose
  sky sum sun will`);

const ORDINARY = new Set([...ACCOUNTS, ...STAND_INS, ...COMMON]);
/** Counting up, or round. */
const PLAIN_NUMBER = /^0?123456?7?8?9?0?$|^\d{1,3}0{3,}$|^(\d)\1+$/;

export function isOrdinary(word: string): boolean {
  return ORDINARY.has(word.toLowerCase().replace(/(?<=[a-z])\d$/, '')) || PLAIN_NUMBER.test(word);
}
