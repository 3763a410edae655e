import { options } from "../check.ts";
import { Context } from "../context.ts";
import { Device } from "../device.ts";
import { connect, type DeviceOptions, deviceOptions } from "../init.ts";

/** @internal Each entry point knows in its own way where its script is. */
export function openDevice(defaultWasm: () => URL, given: DeviceOptions | undefined): Promise<Device> {
  const connecting = connect(defaultWasm, options("init", given, deviceOptions));
  return connecting.then(({ bridge, handle }) => new Device(new Context(bridge), handle));
}
