import { openStore } from '../../src/store/open-store.js';
import { describeStoreContract } from '../store/store-contract.js';
import { startS3 } from '../support/s3.js';

let s3: Awaited<ReturnType<typeof startS3>>;

beforeAll(async () => {
  s3 = await startS3();
  delete process.env.AWS_PROFILE;
  delete process.env.AWS_SESSION_TOKEN;
  Object.assign(process.env, s3.env);
});
afterAll(() => s3.stop());

describeStoreContract(() => openStore(`s3://${s3.bucket}/team/contract`));

test('lists and removes more than one page of keys', async () => {
  const store = openStore(`s3://${s3.bucket}`);
  const names = Array.from({ length: 1100 }, (_, index) => `${index}`);
  await Promise.all(names.map((name) => store.write(`many/${name}`, name)));
  expect(await store.list('many')).toEqual(names.toSorted());
  await store.remove('many');
  expect(await store.list('many')).toEqual([]);
});

test('a bucket that does not exist is an error, not an empty store', async () => {
  await expect(openStore('s3://absent-bucket').read('a')).rejects.toThrow(/s3:\/\/absent-bucket\/a.*DAGTIDE_STORE/);
});
