import { Argument, Command, Option } from "commander";
import { version } from "slipway/package.json";
import { messageOf } from "../core/config/problems";
import { internal } from "./internal";
import { load } from "./load";
import { labCommands } from "./load-lab";

const stack = (): Option => new Option("-s, --stack <name>", "the stack, if not the selected one");
const cluster = (): Option =>
  new Option("-c, --cluster <name>", "the cluster, if a program of your own builds several");
const passphrase = (): Option =>
  new Option("--passphrase-file <file>", "holds the backup's passphrase, if the environment does not");
const program = new Command("slipway").description(
  "Builds and runs on-premises Kubernetes and OpenShift clusters with Pulumi.",
);
program.version(version).enablePositionalOptions().showHelpAfterError();

program
  .command("init")
  .description("make this folder a Slipway project, whose npm start builds the lab cluster")
  .addOption(new Option("--example <name>", "also start Pulumi.prod.yaml from one of the layouts").conflicts("from"))
  .option("--from <path>", "also convert a kubespray or kubeasz inventory, or a k0sctl.yaml, to Pulumi.prod.yaml")
  .action((options) => load("init").init(options));
program
  .command("import <address>")
  .description("read a running cluster that kubeadm built, from one of its control planes, and write its stack file")
  .option("--user <name>", "the account on every host, if not root")
  .option("--port <number>", "the port of SSH, if not 22")
  .option("--key <file>", "the private key; passwords go in SLIPWAY_SSH_PASSWORD and SLIPWAY_SUDO_PASSWORD")
  .option("--jump <host>", "a jump host, as USER@HOST:PORT")
  .option("--pod-subnet <range>", "the pods' range, if kubeadm was not given it")
  .option("-s, --stack <name>", "the stack to make", "prod")
  .action((address, options) => load("import").importCluster(address, options));
program
  .command("schema")
  .description("print the JSON Schema of a stack file, for editors")
  .action(() => console.log(JSON.stringify(load("schema").jsonSchema(), undefined, 2)));
program
  .command("check <file>")
  .description("validate a stack file, with no Pulumi, network or passphrase")
  .option("--json", "print the resolved cluster, with secrets masked")
  .action((file, options) => load("check").check(file, options));
program
  .command("encrypt")
  .description("turn each plain secret in the stack file into a secure value, in place")
  .addOption(stack())
  .action((options) => load("encrypt").encrypt(options));
program
  .command("start")
  .description("set up what is missing, build the dev stack in the lab, and verify it")
  .action(() => labCommands().start());
program
  .command("plan")
  .description(
    "say what a run would restart, drain and delete; exits with 0 for no change, 2 for changes, 1 for a refusal",
  )
  .addOption(new Option("--json", "print it as JSON").conflicts("markdown"))
  .option("--markdown", "print it for a pull request's comment")
  .addOption(stack())
  .action((options) => load("plan").plan(options));
program
  .command("up")
  .description("show the plan, ask, and run no more than that plan")
  .option("-y, --yes", "do not ask")
  .addOption(stack())
  .action((options) => load("up").up(options));
program
  .command("verify")
  .description("prove that the cluster works: pod to pod, a Service, DNS, logs and exec")
  .addOption(stack())
  .addOption(cluster())
  .action((options) => load("verify").verify(options));
program
  .command("ssh <node> [command...]")
  .description("open a shell on a host, or run one command there")
  .addOption(stack())
  .addOption(cluster())
  .action((node, command, options) => load("access").ssh(node, command, options));
program
  .command("kubeconfig")
  .description("print the administrator's kubeconfig, or one with a user's own rights")
  .option("--user <name>", "one of slipway:access.users")
  .option("--ttl <time>", "how long that user's login lasts, if not 8h")
  .option("--merge", "add it to your own kubeconfig instead")
  .addOption(stack())
  .addOption(cluster())
  .action((options) => load("kubeconfig").kubeconfig(options));
program
  .command("tunnel")
  .description("carry kubectl to the API over SSH, until it is stopped")
  .addOption(stack())
  .addOption(cluster())
  .action((options) => load("access").tunnel(options));
program
  .command("init-node")
  .description("print the commands that give an ordinary account what Slipway needs")
  .option("--user <name>", "the account", "slipway")
  .option("--key <file>", "the public key that may log in to it")
  .action((options) => load("init-node").initNode(options));
program
  .command("reset <node>")
  .description("wipe a host that was away when it was removed, or its cluster destroyed")
  .requiredOption("--cluster <id>", "the cluster that the host belonged to")
  .option("--address <address>", "where the host is, if the stack file no longer lists it")
  .addOption(stack())
  .action((node, options) => load("wipe").reset(node, options));

program
  .command("status")
  .description("show the nodes, their versions and what is wrong with the cluster; fails if unhealthy")
  .option("--json", "print it as JSON")
  .addOption(stack())
  .addOption(cluster())
  .action((options) => load("status").status(options));
program
  .command("logs <node> [unit]")
  .description("print the log of one program on a host, or of all that Slipway runs there")
  .option("-f, --follow", "go on printing")
  .option("-n, --lines <count>", "how many of the last lines", "200")
  .addOption(stack())
  .addOption(cluster())
  .action((node, unit, options) => load("logs").logs(node, unit, options));
program
  .command("report [file]")
  .description("write one archive for a bug report, with logs and settings and no secret")
  .addOption(stack())
  .addOption(cluster())
  .action((file, options) => load("report").report(file, options));
program
  .command("etcd")
  .description("show etcd's members, sizes and alarms, or defragment them in turn, which also brings a full etcd back")
  .addArgument(new Argument("[action]").choices(["list", "defragment", "defrag"]).default("list"))
  .addOption(stack())
  .addOption(cluster())
  .action((action, options) =>
    action === "list" ? load("etcd").listMembers(options) : load("etcd").defragment(options),
  );
program
  .command("reboot [nodes...]")
  .description("drain and reboot hosts in turn: those named, or all")
  .addOption(stack())
  .addOption(cluster())
  .action((nodes, options) => load("reboot").reboot(nodes, options));
program
  .command("backup [file]")
  .description("write one encrypted file with a snapshot of etcd, every key, the stack file and its state")
  .option("--list", "only show the snapshots on the hosts and in the S3 store")
  .addOption(passphrase())
  .addOption(stack())
  .addOption(cluster())
  .action((file, options) =>
    options.list ? load("backupList").listBackups(options) : load("backup").backup(file, options),
  );
program
  .command("restore <file>")
  .description("take the cluster back to a backup, to one of its own snapshots, or to s3:latest or s3:NAME")
  .option("-y, --yes", "do not ask")
  .addOption(passphrase())
  .addOption(stack())
  .addOption(cluster())
  .action((file, options) => load("restore").restore(file, options));
program
  .command("unpack <file> <folder>")
  .description("write a backup's snapshot of etcd into a new folder, as OpenShift's own restore needs it")
  .addOption(passphrase())
  .action((file, folder, options) => load("unpack").unpack(file, folder, options));
program
  .command("adopt <file>")
  .description("rebuild a stack's lost state from a backup, or from s3://BUCKET/PREFIX")
  .option("--endpoint <url>", "the S3 store's, whose keys are in AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY")
  .option("--region <name>", "the store's, if not us-east-1")
  .option("--ca-file <file>", "holds the store's private CA")
  .option("-c, --cluster <id>", "the cluster, if the store has several")
  .addOption(passphrase())
  .addOption(stack())
  .action((file, options) => load("adopt").adopt(file, options));

program
  .command("bundle [file]")
  .description("gather all that a stack file needs into one folder, for a site with no route out")
  .option("--out <folder>", "the bundle's folder, if not the stack's downloads.bundle")
  .option("--verify", "only check the bundle; with a stack file, also that it has all that this needs")
  .action((file, options) => load("bundle").bundle(file, options));

const lab = program.command("lab").description("work with the local lab").enablePositionalOptions();
lab
  .command("shell [command...]")
  .description("a shell, or one command, in which pulumi and kubectl work on the lab")
  .passThroughOptions()
  .action((command) => labCommands().shell(command));
lab
  .command("down")
  .description("remove the lab's machines and its state")
  .action(() => labCommands().down());
lab
  .command("mirror")
  .description("serve the artifacts, images and OS packages to other test hosts")
  .requiredOption("--listen <address>", "an address of this machine, with :PORT if that is not 8700")
  .action((options) => labCommands().mirror(options));
lab
  .command("run <command...>")
  .description("run a command with the tests' Pulumi and shellcheck, with no lab and no root")
  .passThroughOptions()
  .action((command) => labCommands().runWithTools(command));

program.command("internal <verb> [values...]", { hidden: true }).action((verb, values) => internal(verb, values));

program.parseAsync().catch((error: unknown) => {
  console.error(messageOf(error));
  process.exitCode = 1;
});
