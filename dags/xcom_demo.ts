import { dag, operator } from 'dagtide';

export default dag('xcom_demo', { description: 'Push a value and pull it', schedule: null, tags: ['example'] }, () => {
  const sendName = operator('send_name', ({ ti }) => ti.xcomPush('name', 'Ada'));
  const sayHello = operator('say_hello', async ({ ti }) => {
    const name = await ti.xcomPull<string>({ taskIds: 'send_name', key: 'name' });
    return `Hello, ${name}!`;
  });

  sendName.before(sayHello);
});
